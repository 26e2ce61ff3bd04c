import { z } from "zod";
import { STRIP_LENGTH } from "../../robots/history/summaries.ts";
import { ExecutionStatus } from "../../runs/schema.ts";
import { ReceiptView } from "../triggers/receipt-view.ts";

export const SummaryView = z
  .object({
    member_id: z.string(),
    usd: z.number().describe("Spent in this calendar month (UTC)."),
    receipts: z
      .array(z.object({ ...ReceiptView.shape, status: ExecutionStatus.nullable() }))
      .describe(`The latest ${STRIP_LENGTH}, oldest first, with the runs that people asked for.`),
  })
  .meta({ id: "Standing" });
