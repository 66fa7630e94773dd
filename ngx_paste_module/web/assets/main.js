// Every page's one script.

import { start } from "./page.js";

start();
