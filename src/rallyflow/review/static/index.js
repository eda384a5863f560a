// The study's page.

import { Results } from "./results.js";

const results = new Results();
document.getElementById("update").onclick = () => results.update();
results.addEventListener("finished", ({ detail }) => detail.hasFailed || location.reload());
