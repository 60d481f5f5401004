// Installs the service worker, and moves to a new version at a moment when no files can mix.

const lull = () => new Promise((passed) => setTimeout(passed, 700));

/** Before anybody has begun to work, a version that has been waiting may take over. */
export async function switchToWaitingVersion() {
  // In a sandboxed frame even reading this throws, so it is read where the caller can catch that.
  const workers = navigator.serviceWorker;
  const waiting = workers?.controller && (await workers.getRegistration())?.waiting;
  if (!waiting) return;
  workers.addEventListener("controllerchange", () => location.reload());
  // Chromium puts the change off if the old worker gets a request meanwhile, even the one for the icon.
  await lull();
  waiting.postMessage("take over");
  await lull();
}

export async function keepOffline() {
  const registration = await navigator.serviceWorker?.register("sw.js");
  if (!registration) return;
  registration.addEventListener("updatefound", () => {
    registration.installing?.addEventListener("statechange", () => {
      if (registration.waiting && registration.active) dispatchEvent(new Event("raftlab-update"));
    });
  });
  if (registration.active && navigator.onLine) await registration.update();
}
