// The page that hands a new item's address over.

import { copy } from "./dom.js";
import { publicUrl } from "./page.js";

export default function (card) {
  const address = card.querySelector("#url");
  const id = address.value.split("/").pop();

  address.value = publicUrl(address.value, id) + location.hash;
  address.onfocus = () => address.select();
  address.select();

  card.querySelector("#open").hash = location.hash;

  Object.assign(card.querySelector("#copy"),
    { hidden: false, onclick: () => copy(address.value) });
}
