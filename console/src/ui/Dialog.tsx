import { type ReactNode, useEffect, useId, useRef, useState } from "react";
import { createPortal } from "react-dom";
import { useAction } from "../data/queries.ts";
import { t } from "../text/locale.ts";
import { dropRepeatedClick } from "./clicks.ts";
import { Form } from "./Form.tsx";
import { Failure } from "./Loaded.tsx";

interface DialogProps {
  title: string;
  submit: string;
  danger?: boolean;
  busy: boolean;
  error?: Error | null;
  onSubmit(): void;
  onClose(): void;
  children: ReactNode;
}

/** A form in a modal dialog. The browser traps focus in it, and closes it on Escape. */
export function Dialog({ title, submit, danger, busy, error, onSubmit, onClose, children }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useEffect(() => dialog.current?.showModal(), []);
  return createPortal(
    <dialog ref={dialog} aria-labelledby={id} onClose={onClose}>
      <Form onSubmit={onSubmit}>
        <h2 id={id}>{title}</h2>
        {children}
        <Failure error={error} />
        <div className="row end" onClickCapture={dropRepeatedClick}>
          <button type="button" onClick={() => dialog.current?.close()}>
            {t("Close")}
          </button>
          <button type="submit" className={danger ? "danger" : "primary"} disabled={busy}>
            {submit}
          </button>
        </div>
      </Form>
    </dialog>,
    document.body,
  );
}

/** A button that opens a dialog. */
export function Opener(props: {
  label: ReactNode;
  className?: string;
  children: (close: () => void) => ReactNode;
}) {
  const [open, setOpen] = useState(false);
  const button = useRef<HTMLButtonElement>(null);
  useEffect(() => (open ? () => button.current?.focus() : undefined), [open]);
  return (
    <>
      <button
        ref={button}
        type="button"
        className={props.className}
        onClickCapture={dropRepeatedClick}
        onClick={() => setOpen(true)}
      >
        {props.label}
      </button>
      {open && props.children(() => setOpen(false))}
    </>
  );
}

/** A button for what cannot be undone. */
export function Confirm(props: {
  label: string;
  question: string;
  warning: string;
  act(): Promise<unknown>;
}) {
  const action = useAction((close: () => void) => props.act().then(close));
  return (
    <Opener label={props.label} className="wary">
      {(close) => (
        <Dialog
          title={props.question}
          submit={props.label}
          danger
          busy={action.isPending}
          error={action.error}
          onSubmit={() => action.mutate(close)}
          onClose={close}
        >
          <p>{props.warning}</p>
        </Dialog>
      )}
    </Opener>
  );
}
