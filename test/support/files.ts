/** One transparent pixel. */
export const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==",
  "base64",
);

export const showsPng = ({ request }) => request.body.includes(PNG.toString("base64"));

/** The id of the file of this name that a text mentions. */
export const fileIdIn = (text, name) => new RegExp(`\\[file (\\w+): ${name}`).exec(text)[1];
