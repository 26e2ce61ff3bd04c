import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { Router } from "wouter";
import { queries } from "./data/queries.ts";
import { ROOT } from "./data/root.ts";
import logo from "./logo.svg";
import { App } from "./shell/App.tsx";
import "./styles/base.css";
import "./styles/layout.css";
import "./styles/parts.css";
import "./styles/screens.css";

// The page names its icon from where it was opened, and browsers look for it again at each new URL.
document.querySelector("link[rel=icon]")?.setAttribute("href", logo);

createRoot(document.getElementById("root") as HTMLElement).render(
  <QueryClientProvider client={queries}>
    <Router base={ROOT}>
      <App />
    </Router>
  </QueryClientProvider>,
);
