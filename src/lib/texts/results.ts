export const RESULT_TEXTS = {
  en: {
    writeUp: "The write-up",
    planning: "The planning",
    unmerged: "These results are shown as they came, because no report could be written:",
    summary: "Incomplete: ",
    failed: "**Incomplete.** These tasks failed:",
    gaps: "**Incomplete.** Some text is missing:",
    material: (tag = "", limit = "") =>
      `only the start and the end of the ${tag.replaceAll("_", " ")} were read, as a prompt holds ${limit} characters`,
    tool_result: (tool = "") => `the result of ${tool} was too long to be read whole`,
    context: () => "the model's context was full, so texts were cut",
    output_limit: () => "the answer was cut short at the model's output limit",
    feed: (feed = "") => `could not read the feed ${feed}`,
  },
  zh: {
    writeUp: "报告",
    planning: "规划",
    unmerged: "未能生成报告，以下为各任务的原始结果:",
    summary: "结果不完整：",
    failed: "**结果不完整。** 以下任务失败:",
    gaps: "**结果不完整。** 部分文本缺失:",
    material: (tag = "", limit = "") => `提示词最多容纳 ${limit} 个字符，只读取了 ${tag} 的开头和结尾`,
    tool_result: (tool = "") => `${tool} 的结果过长，未能完整读取`,
    context: () => "模型的上下文已满，文本被截断",
    output_limit: () => "回答达到模型的输出上限，被截断",
    feed: (feed = "") => `无法读取订阅源 ${feed}`,
  },
};
