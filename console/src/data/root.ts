/** The path that the console is served under, such as `/bots`, or "". Its scripts are one folder below. */
export const ROOT = new URL(import.meta.url).pathname.replace(/\/(?:assets|src\/data)\/[^/]*$/, "");
