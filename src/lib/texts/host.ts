export const INTERACTION_TEXTS = {
  en: {
    waiting_for_more: "The host needs to know more.",
    confirmed: "The run is starting.",
    cancelled: "The request is dropped.",
    resumed: "The run goes on with your answer.",
    adjusted: "The run will see this before its next step.",
  },
  zh: {
    waiting_for_more: "需要更多信息。",
    confirmed: "即将开始执行。",
    cancelled: "请求已取消。",
    resumed: "已收到回复，继续执行。",
    adjusted: "将在下一步之前生效。",
  },
};

/** For a host that calls its tool and says nothing. */
export const HOST_TEXTS = {
  en: {
    confirm: "Understood. The request is ready to run.",
    drop: "Understood. I have dropped the request.",
  },
  zh: { confirm: "明白，请求已准备好执行。", drop: "好的，已取消该请求。" },
};
