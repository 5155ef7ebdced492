// What assay asks of the runner, and what it answers. features/semantic/project has the other side.

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };
export type JsonObject = Record<string, Json>;

interface Common {
  /** By absolute path. Null stands for one that is not there. */
  files: Record<string, string | null>;
  variables: Record<string, string>;
  /** The names of the server's other variables. */
  withheld: string[];
  securityContext: JsonObject;
  /** In Unix milliseconds. The clock stands still. */
  now: number;
}

export interface Template {
  path: string;
  /** What other templates call it. */
  name: string;
}

export interface ModelsRequest extends Common {
  task: "models";
  scripts: string[];
  templates: Template[];
  /** The folders from which a require may also start. */
  folders: string[];
  /** What globals.py gives to templates. Null without such a file. */
  pythonNames: string[] | null;
  /** For a check of the model, in which a value that the caller lacks is NULL. */
  isOutline: boolean;
}

export interface ConfigurationRequest extends Common {
  task: "describe" | "admit" | "rewrite";
  path: string;
  /** The options to go without. */
  ignored: string[];
  query?: JsonObject;
}

export type Request = ModelsRequest | ConfigurationRequest;

export interface Fault {
  file: string;
  line: number;
  message: string;
}

/** What came of one file of the model. */
export interface Outcome {
  path: string;
  cubes?: Json[];
  views?: Json[];
  rendered?: string;
  fault?: Fault;
}
