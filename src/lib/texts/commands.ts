/** What each chat command is called, and its line in the help. */
export const COMMAND_TEXTS = {
  subscribe: {
    names: { en: ["subscribe"], zh: ["订阅"] },
    help: {
      en: "ROBOT [name=value …]: get its results here",
      zh: "<机器人> [名称=值 …]：在这里接收它的结果",
    },
  },
  unsubscribe: {
    names: { en: ["unsubscribe"], zh: ["取消订阅", "退订"] },
    help: { en: "[id]: stop a subscription", zh: "[编号]：取消订阅" },
  },
  rebind: {
    names: { en: ["rebind"], zh: ["重新绑定", "重绑"] },
    help: {
      en: "[id]: move a subscription to this chat, with what it has held",
      zh: "[编号]：把订阅改到当前会话，并补发暂存的结果",
    },
  },
  status: {
    names: { en: ["status"], zh: ["状态"] },
    help: { en: ": list your subscriptions", zh: "：查看你的订阅" },
  },
  run: {
    names: { en: ["run"], zh: ["运行"] },
    help: {
      en: "ROBOT [request]: run it now, and answer here",
      zh: "<机器人> [要求]：立即运行，并在这里回复",
    },
  },
  approve: {
    names: { en: ["approve"], zh: ["批准"] },
    help: { en: "[ID]: let a waiting tool call run", zh: "[编号]：批准等待中的工具调用" },
  },
  deny: {
    names: { en: ["deny"], zh: ["拒绝"] },
    help: { en: "[ID] [reason]: refuse it", zh: "[编号] [原因]：拒绝该调用" },
  },
  help: {
    names: { en: ["help", "start"], zh: ["帮助"] },
    help: { en: ": show this", zh: "：显示本说明" },
  },
};
