// The pieces that every app is made of.
import { type MouseEvent, type ReactNode, useEffect, useRef, useState } from "react";
import { addressOf, type Pending, useApp, type View } from "./host";

export function Loading() {
  return (
    <div className="loading" role="status" aria-label="Loading">
      <i />
      <i />
      <i />
    </div>
  );
}

export function Problem({ error, retry }: { error: unknown; retry?: () => void }) {
  if (!error) return null;
  const [message, ...hint] = (error instanceof Error ? error.message : String(error)).split("\n");
  return (
    <div className="problem" role="alert">
      <strong>{message}</strong>
      {hint.length > 0 && <span>{hint.join(" ")}</span>}
      {retry && (
        <button className="button" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}

export function Empty({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <strong>{title}</strong>
      {children}
    </div>
  );
}

/** What is out of date stays in place while the next loads, but faded and inert. */
export function Await<Data>({
  pending,
  children,
}: {
  pending: Pending<Data>;
  children: (data: Data) => ReactNode;
}) {
  if (pending.error) return <Problem error={pending.error} retry={pending.reload} />;
  if (pending.data === undefined) return pending.isLoading ? <Loading /> : null;
  return (
    <div className="awaited" aria-busy={pending.isLoading} inert={pending.isLoading}>
      {children(pending.data)}
    </div>
  );
}

export function Link({
  app,
  view = {},
  className,
  isCurrent,
  children,
}: {
  app: string;
  view?: View;
  className?: string;
  isCurrent?: boolean;
  children: ReactNode;
}) {
  const { host } = useApp();
  const follow = (event: MouseEvent) => {
    if (!host.isHosted && (event.ctrlKey || event.metaKey || event.shiftKey)) return;
    event.preventDefault();
    host.go({ app, view });
  };
  return (
    <a
      href={addressOf({ app, view })}
      className={className}
      aria-current={isCurrent ? "page" : undefined}
      onClick={follow}
    >
      {children}
    </a>
  );
}

export function Heading({
  title,
  above,
  children,
}: {
  title: string;
  above?: ReactNode;
  children?: ReactNode;
}) {
  return (
    <div className="heading">
      <div>
        {above && <div className="above">{above}</div>}
        <h1>{title}</h1>
      </div>
      <div className="row">{children}</div>
    </div>
  );
}

/** It reports what was typed after a pause. */
export function Typed({
  value = "",
  label,
  onChange,
  type = "search",
}: {
  value?: string;
  label: string;
  onChange: (text: string) => void;
  type?: string;
}) {
  const [text, setText] = useState(value);
  const latest = useRef(onChange);
  latest.current = onChange;
  useEffect(() => setText(value), [value]);
  useEffect(() => {
    const timer = text === value ? undefined : setTimeout(() => latest.current(text), 200);
    return () => clearTimeout(timer);
  }, [text]);
  return (
    <input
      type={type}
      className="input"
      aria-label={label}
      placeholder={label}
      value={text}
      onChange={(event) => setText(event.target.value)}
    />
  );
}

/** Each option is its value, or that and its label. */
export function Select({
  label,
  value,
  options,
  onChange,
}: {
  label: string;
  value?: string;
  options: (string | [string, string])[];
  onChange: (value: string) => void;
}) {
  const pairs = options.map((option) => (typeof option === "string" ? [option, option] : option));
  if (value && !pairs.some(([each]) => each === value)) pairs.push([value, value]);
  return (
    <select
      className="input"
      aria-label={label}
      value={value ?? pairs[0]?.[0]}
      onChange={(event) => onChange(event.target.value)}
    >
      {pairs.map(([each, text]) => (
        <option key={each} value={each}>
          {text}
        </option>
      ))}
    </select>
  );
}

/** The view's `tab`, which is the first of `names` by default. */
export function useTab(names: string[]) {
  const { view, change } = useApp();
  const tab = names.find((name) => name.toLowerCase() === view.tab) ?? names[0];
  const tabs = (
    <div className="tabs" role="tablist">
      {names.map((name) => (
        <button
          key={name}
          role="tab"
          aria-selected={name === tab}
          onClick={() => change({ tab: name.toLowerCase() })}
        >
          {name}
        </button>
      ))}
    </div>
  );
  return { tab, tabs };
}

export function Badge({ tone, children }: { tone?: "good" | "bad"; children?: ReactNode }) {
  return children ? <span className={`badge ${tone ?? ""}`}>{children}</span> : null;
}

export function Notices({ texts = [] }: { texts?: string[] }) {
  return [...new Set(texts)].map((text) => (
    <p key={text} className="notice">
      {text}
    </p>
  ));
}

/** Not a form, which a host's sandbox would refuse to submit. */
export function Dialog({
  title,
  action,
  isBusy,
  error,
  onClose,
  onConfirm,
  children,
}: {
  title: string;
  action: string;
  isBusy?: boolean;
  error?: unknown;
  onClose: () => void;
  onConfirm: () => void;
  children: ReactNode;
}) {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog
      ref={dialog}
      className="ask"
      aria-label={title}
      onClose={onClose}
      onKeyDown={(event) =>
        event.key === "Enter" && event.target instanceof HTMLInputElement && !isBusy && onConfirm()
      }
    >
      <h2>{title}</h2>
      {children}
      <Problem error={error} />
      <div className="row end">
        <button className="button" onClick={onClose}>
          Cancel
        </button>
        <button className="button primary" disabled={isBusy} onClick={onConfirm}>
          {action}
        </button>
      </div>
    </dialog>
  );
}

export function Field({
  label,
  value,
  onChange,
}: {
  label: string;
  value: string;
  onChange: (text: string) => void;
}) {
  return (
    <label className="field">
      {label}
      <input className="input" value={value} onChange={(event) => onChange(event.target.value)} />
    </label>
  );
}

export function Code({ children }: { children: string }) {
  return (
    <pre className="code" tabIndex={0}>
      {children}
    </pre>
  );
}
