// A chain with the contracts that the tests of the contract tools read.
import { startChain } from "../support/chain.ts";

export const chain = await startChain();
export const token = await chain.deploy("Token");
export const echo = await chain.deploy("Echo", [], false);
