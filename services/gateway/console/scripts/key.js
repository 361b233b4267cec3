// The caller's bearer credential, which the console never looks into. It lasts as long as the tab.

const STORED = "cardmesh.key";

export const storedKey = () => sessionStorage.getItem(STORED) ?? "";

export const storeKey = (key) => sessionStorage.setItem(STORED, key);
