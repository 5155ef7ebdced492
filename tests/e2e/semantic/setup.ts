// Servers with the small models that these tests query.
import {
  CUBE_MODEL,
  DBT_MODEL,
  SALES,
  salesModel,
  serveModels,
  shopFiles,
} from "../support/metrics.ts";
import { serve } from "../support/sandbox.ts";

export const serveSales = (t, env = {}, data = SALES) =>
  serveModels(t, { "m.yml": salesModel() }, env, data);
export const serveShop = (t, env = {}) =>
  serve(
    t,
    { ...shopFiles(), ...shopFiles("shop/") },
    { ASSAY_MODELS: `${CUBE_MODEL}:${DBT_MODEL}`, ...env },
  );
export const measures = ["sales.revenue"];
