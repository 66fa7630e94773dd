// The pastes of those whom the viewer follows.

import { api } from "./api.js";
import { showList } from "./list.js";
import { postRow, profileUrl } from "./social.js";

export default async function (page) {
  page.querySelector("#find").onsubmit = (event) => {
    const name = new FormData(event.target).get("name").trim();

    event.preventDefault();
    location.assign(profileUrl(name));
  };

  const [me] = await Promise.all([
    api("GET", "v1/users/me"),
    showList(page.querySelector("#list"), "v1/feed", {
      row: postRow,
      empty: "Nothing here yet. Follow people to see their public pastes.",
    }),
  ]);

  page.querySelector("#own").href = profileUrl(me.name);
}
