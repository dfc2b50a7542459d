import "./keyboard.js";
import "./pointer.js";
import { drawCandidates } from "./candidates.js";
import { drawPanel } from "./panel.js";
import { drawStage } from "./stage.js";
import { load, subscribe, update } from "./store.js";

[drawPanel, drawStage, drawCandidates].forEach(subscribe);
addEventListener("resize", () => update());
load().catch(({ message }) => (document.getElementById("status").textContent = message));
