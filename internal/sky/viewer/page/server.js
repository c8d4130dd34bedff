// What the page asks of terasweep view. A plain web server is never asked.

const PULSE = 1500; // milliseconds between asking whether the server is there

// watchServer calls onStop when the server stops, and onReturn when it, or its successor, answers again.
export function watchServer(instance, onStop, onReturn) {
  let stopped = false;
  const check = async () => {
    const answer = await fetch("instance").then((response) => (response.ok ? response.text() : null)).catch(() => null);
    if (answer !== null && (stopped || answer !== instance)) return onReturn();
    if (answer === null && !stopped) onStop();
    stopped = answer === null;
    setTimeout(check, PULSE);
  };
  setTimeout(check, PULSE);
}

// A Probe asks for one pixel at a time, and always for the latest that is wanted.
export class Probe {
  #answered = null;
  #answer = null;
  busy = false;
  #onAnswer;

  constructor(onAnswer) {
    this.#onAnswer = onAnswer;
  }

  // at is the pixel at a position or an {error}, or null at first. Until onAnswer is called, it is the last one.
  at({ lon, lat }) {
    const address = `pixel?lon=${lon.toFixed(8)}&lat=${lat.toFixed(8)}`;
    if (address !== this.#answered && !this.busy) this.#ask(address);
    return this.#answer;
  }

  async #ask(address) {
    this.busy = true;
    this.#answer = await fetch(address)
      .then(async (response) => (response.ok ? response.json() : { error: await response.text() }))
      .catch(() => ({ error: "the server has stopped" }));
    this.#answered = address;
    this.busy = false;
    this.#onAnswer();
  }
}
