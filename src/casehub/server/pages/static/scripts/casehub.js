// The pages work without scripts. Each module below adds one thing to them, and is switched on by
// attributes in the HTML, which its first lines name.

import "./clicks.js";
import "./lists.js";
import "./live.js";
import "./notes.js";
import "./submissions.js";
import "./tasks.js";
