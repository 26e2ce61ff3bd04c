import { z } from "zod";
import type { InboundFile } from "../event.ts";
import { parseObject } from "../http.ts";
import type { Call } from "../platform.ts";
import { callLark, downloadFromLark, type Settings } from "./api.ts";

const key = z.string().optional();
const Keys = z.object({ image_key: key, file_key: key, file_name: key });
const Content = Keys.extend({ content: z.array(z.array(Keys)).optional() });

/** The files of an image, file or rich-text message. Each one's id is its path in the API. */
export function filesIn(messageId: string, content: string): InboundFile[] {
  const whole = Content.safeParse(parseObject(content)).data ?? {};
  return [whole, ...(whole.content?.flat() ?? [])].flatMap(({ image_key, file_key, file_name: name }) => {
    // A video has both, and its image is only the cover.
    const [found, type] = file_key ? [file_key, "file"] : [image_key, "image"];
    if (!found) return [];
    return {
      id: `${encodeURIComponent(messageId)}/resources/${encodeURIComponent(found)}?type=${type}`,
      name,
    };
  });
}

export const fetchFile = (call: Call<Settings>, { id }: InboundFile) =>
  downloadFromLark(call, `/im/v1/messages/${id}`);

const Found = z.object({
  data: z.object({ items: z.array(z.object({ body: z.object({ content: z.string() }) })) }),
});

export async function filesOf(call: Call<Settings>, messageId: string): Promise<InboundFile[]> {
  const [message] = Found.parse(await callLark(call, `/im/v1/messages/${encodeURIComponent(messageId)}`)).data
    .items;
  return filesIn(messageId, message?.body.content ?? "");
}
