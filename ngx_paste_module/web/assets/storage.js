// What this browser remembers.  It may have been told to remember nothing.

export function remember(name, value, where = "localStorage") {
  try {
    window[where].setItem(`paste.${name}`, value);
    return true;
  } catch {
    return false;
  }
}

export function recall(name, where = "localStorage") {
  try {
    return window[where].getItem(`paste.${name}`) ?? "";
  } catch {
    return "";
  }
}
