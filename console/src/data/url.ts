import { useSearchParams } from "wouter";
import { navigate as goTo } from "wouter/use-browser-location";
import { ROOT } from "./root.ts";

/** Goes to one of the console's own pages. */
export const navigate = (to: string) => goTo(ROOT + to);

/** A URL's path, with each value escaped. */
export const path = (parts: TemplateStringsArray, ...values: (string | number)[]) =>
  String.raw({ raw: parts }, ...values.map(encodeURIComponent));

/** A filter that lives in the URL. Changing it goes back to the first page. */
export function useFilter(name: string): [string, (value: string) => void] {
  const [params, setParams] = useSearchParams();
  function set(value: string) {
    const next = new URLSearchParams(params);
    next.delete("page");
    if (value) next.set(name, value);
    else next.delete(name);
    setParams(next, { replace: name !== "page" });
  }
  return [params.get(name) ?? "", set];
}

export const usePage = () => Math.max(1, Number.parseInt(useFilter("page")[0], 10) || 1);
