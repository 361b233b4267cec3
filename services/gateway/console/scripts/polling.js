// Keeping a part of the page up to date.

const REST = 3;

export const sleep = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

/**
 * Does `work` now, and then every so often while the tab is seen, until `signal` aborts. Returns a
 * function that asks for it sooner. It rests in proportion, so a large run is read less often.
 */
export function poll(signal, milliseconds, work) {
  let wake, isPrompted;
  async function repeat() {
    for (isPrompted = true; !signal.aborted;) {
      const began = performance.now();
      const woken = new Promise((resolve) => (wake = resolve));
      const isDue = isPrompted || !document.hidden;
      isPrompted = false;
      if (isDue) await work();
      await sleep(REST * (performance.now() - began));
      await Promise.race([woken, sleep(milliseconds)]);
    }
  }
  queueMicrotask(repeat);
  return () => {
    isPrompted = true;
    wake?.();
  };
}
