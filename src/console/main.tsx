import { render } from "preact";

render(<h1>Stillholds</h1>, document.body);
