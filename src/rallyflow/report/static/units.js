// Speeds in km/h or mph, as the reader likes. The choice holds for the whole page, and for later ones where it can be kept.

const KM_IN_MILE = 1.609344;
const KEY = "rallyflow units";

/** Use the browser's local storage if that is allowed: a sandboxed page may keep nothing, and throws when it tries. */
function kept(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

/** The reader's choice of unit for speeds. It emits "change". */
export const units = Object.assign(new EventTarget(), {
  name: kept((storage) => storage[KEY]) === "mph" ? "mph" : "km/h",

  choose(name) {
    this.name = name;
    kept((storage) => (storage[KEY] = name));
    this.dispatchEvent(new Event("change"));
  },
});

export const formatSpeed = (kmh) => `${Math.round(units.name === "mph" ? kmh / KM_IN_MILE : kmh)} ${units.name}`;

export const formatDistance = (metres) => (units.name === "mph" ? `${(metres / 1000 / KM_IN_MILE).toFixed(2)} mi` : `${metres} m`);
