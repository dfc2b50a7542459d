import "./keyboard.js";
import "./pointer.js";
import { drawCandidates } from "./candidates.js";
import { drawPanel } from "./panel.js";
import { drawStage } from "./stage.js";
import { refresh, subscribe, update } from "./store.js";

[drawPanel, drawStage, drawCandidates].forEach(subscribe);
addEventListener("resize", () => update());
// Back and Forward can bring the page back alive, with the state that it was left in.
addEventListener("pageshow", ({ persisted }) => persisted && refresh());
document.querySelector(".downloads").inert = true; // They name the revision that was current when the HTML was made.
refresh();
