import { createContext, useCallback, useContext, useEffect, useState } from "react";

/** All of an app's state. It is the query of its address. */
export type View = Record<string, string | undefined>;

export interface Place {
  app: string;
  view: View;
}

/** What differs between a browser and an MCP host. */
export interface Host {
  isHosted: boolean;
  call(app: string, tool: string, args: object): Promise<unknown>;
  go(place: Place, replaces?: boolean): void;
  openLink(url: string): void;
  /** Resolves to false if the file cannot be handed over. */
  download(name: string, mimeType: string, text: string): Promise<boolean>;
}

export interface Viewer {
  caller: string;
  role: "viewer" | "analyst" | "admin";
  is_signed_in: boolean;
  apps: string[];
  base_url: string | null;
}

export function addressOf({ app, view }: Place) {
  const query = new URLSearchParams(
    Object.entries(view).flatMap(([key, value]) => (value ? [[key, value]] : [])),
  ).toString();
  return (app === "hub" ? "/" : `/app/${app}`) + (query && `?${query}`);
}

export const Surroundings = createContext<(Place & { host: Host; viewer: Viewer }) | undefined>(
  undefined,
);

export function useApp() {
  const context = useContext(Surroundings);
  if (!context) throw new Error("An app must be inside the shell.");
  const { host, app, view } = context;
  return {
    ...context,
    call: useCallback(
      <Reply>(tool: string, args: object = {}) => host.call(app, tool, args) as Promise<Reply>,
      [host, app],
    ),
    /** Typing replaces the step in the history, and anything else adds one. */
    change: (patch: View, replaces = false) =>
      host.go({ app, view: { ...view, ...patch } }, replaces),
  };
}

export interface Pending<Data> {
  /** While another is loading, this is still the last one. */
  data?: Data;
  error?: unknown;
  isLoading: boolean;
  reload(): void;
}

/** Runs `load` whenever `key` changes, unless that is empty. Only the latest run counts. */
export function useLoaded<Data>(key: string, load: () => Promise<Data>): Pending<Data> {
  const [state, setState] = useState<{ key?: string; data?: Data; error?: unknown }>({});
  const [round, setRound] = useState(0);
  const wanted = key && `${round} ${key}`;
  useEffect(() => {
    let isLatest = true;
    if (wanted) {
      load().then(
        (data) => isLatest && setState({ key: wanted, data }),
        (error: unknown) => isLatest && setState({ key: wanted, error }),
      );
    }
    return () => void (isLatest = false);
  }, [wanted]);
  const isLoading = wanted !== "" && state.key !== wanted;
  return {
    ...(wanted ? { data: state.data, error: isLoading ? undefined : state.error } : {}),
    isLoading,
    reload: () => setRound((last) => last + 1),
  };
}

export function useTool<Reply>(tool: string, args: object | false = {}) {
  const { call } = useApp();
  return useLoaded(args ? tool + JSON.stringify(args) : "", () => call<Reply>(tool, args || {}));
}

/** For something that a button does. */
export function useAction() {
  const [state, setState] = useState<{ isBusy?: boolean; error?: unknown }>({});
  const run = (work: () => Promise<unknown>) => {
    setState({ isBusy: true });
    work().then(
      () => setState({}),
      (error: unknown) => setState({ error }),
    );
  };
  return { ...state, run };
}

/** A list in a view, which is JSON. Anything else is a list of that one text. */
export function listIn<Item = string>(text?: string): Item[] {
  try {
    const value: unknown = JSON.parse(text || "[]");
    if (Array.isArray(value)) return value.filter((item) => item !== null) as Item[];
  } catch {
    // Someone typed the address.
  }
  return [text as Item];
}

export const asText = (list: unknown[]) => (list.length ? JSON.stringify(list) : undefined);

export const toggled = (list: string[], item: string) =>
  list.includes(item) ? list.filter((each) => each !== item) : [...list, item];
