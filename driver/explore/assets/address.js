// The reader's place in the URL, as in #target=sve2&step=asm&source=5&line=171.

class Address {
  /** `describe()` gives the place as an object of strings, and `restore(place)` goes to one. */
  constructor(describe, restore) {
    const read = () => {
      restore(Object.fromEntries(new URLSearchParams(location.hash.slice(1))));
      this.place = describe();
    };
    read();
    // A notebook's frame has no URL, and the history there is the notebook's.
    if (window !== top) return;
    addEventListener("hashchange", read);
    // Not on keydown: browsers limit how often the history changes, and a held key repeats.
    for (const type of ["click", "keyup"]) addEventListener(type, () => this.write(describe()));
  }

  /** Back goes through targets and steps, and not through every line that was selected. */
  write(place) {
    const before = this.place;
    if (JSON.stringify(place) === JSON.stringify(before)) return;
    this.place = place;
    const fields = new URLSearchParams(Object.entries(place).filter(([, value]) => value));
    const isSameListing = place.target === before.target && place.step === before.step;
    history[isSameListing ? "replaceState" : "pushState"](null, "", `#${fields}`);
  }
}
