import { render } from "preact";
import { App } from "./shell/App";
import { applyTheme } from "./state/theme";
import { followUrl } from "./state/view";

applyTheme();
followUrl();
render(<App />, document.body.appendChild(Object.assign(document.createElement("div"), { id: "app" })));
