// Files share a process, so that libraries are loaded and compiled once. Our own modules keep state,
// such as the secrets to mask, so each file gets them anew.
import { vi } from "vitest";

vi.resetModules();
