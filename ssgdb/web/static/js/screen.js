// One video on screen, by the best means that works: its file, a stream converted on the fly, or keyframes.

import { keyframeAddress, mediaAddress } from "./api.js";
import { el, fill, withCode } from "./dom.js";
import { clamp } from "./format.js";
import { shotAt } from "./shots.js";

/** It sends "change" whenever its time, or whether it is playing, may have changed. */
export class Screen extends EventTarget {
  #video = el("video", { playsInline: true, disablePictureInPicture: true });
  #still = el("img", { alt: "" });
  #note = el("p.note", { role: "status", hidden: true });
  #means;
  #offset = 0;
  #wanted = 0;
  #info;
  #shots;
  node = el("div.screen", this.#still, this.#video, this.#note);

  constructor(info, shots, direct) {
    super();
    [this.#info, this.#shots] = [info, shots];
    this.#means = direct ? "file" : "stream";
    if (!info.path)
      this.#giveUp("The file is gone, so here are its keyframes. If it has moved, ingest it from there.");
    for (const name of ["timeupdate", "play", "pause", "volumechange"]) {
      this.#video.addEventListener(name, () => this.#changed());
    }
    this.#video.onerror = () => this.#fallBack();
    // A browser that has the sound's codec but not the picture's plays on without a word.
    this.#video.onloadedmetadata = () => this.#video.videoWidth || this.#fallBack();
    this.#video.onloadeddata = () => this.node.classList.add("ready");
  }

  get canPlay() {
    return this.#means !== "keyframes";
  }

  get playing() {
    return this.canPlay && !this.#video.paused;
  }

  get time() {
    const isLoaded = this.canPlay && this.#video.readyState;
    return isLoaded ? Math.min(this.#offset + this.#video.currentTime, this.#last) : this.#wanted;
  }

  /** Just inside the last frame. */
  get #last() {
    return Math.max(0, this.#info.duration - 0.01);
  }

  get muted() {
    return this.#video.muted;
  }

  toggleSound() {
    this.#video.muted = !this.#video.muted;
  }

  toggle() {
    if (this.playing) this.#video.pause();
    else if (this.#video.ended) this.seek(0, true);
    else if (this.canPlay) this.#play();
  }

  seek(time, play = this.playing) {
    this.#wanted = clamp(time, 0, this.#last);
    const still = keyframeAddress(this.#shots[shotAt(this.#shots, this.#wanted)], this.#wanted);
    if (still) this.#still.src = still;
    const video = this.#info.name;
    if (this.#means === "file") {
      if (!this.#video.src) this.#video.src = mediaAddress("file", { video });
      this.#video.currentTime = this.#wanted;
    } else if (this.#means === "stream") {
      // A stream has no index to seek by, so a new one starts at the time wanted.
      this.node.classList.remove("ready");
      this.#offset = this.#wanted;
      this.#video.src = mediaAddress("stream", { video, start: this.#wanted });
    }
    if (play && this.canPlay) this.#play();
    this.#changed();
  }

  /** Hang up, so that the server stops converting. */
  close() {
    this.#video.removeAttribute("src");
    this.#video.load();
  }

  #play() {
    // Refused before the user has touched the page, or cut short by a seek; the button shows which it is.
    this.#video.play().catch(() => this.#changed());
  }

  #fallBack() {
    const { time } = this;
    if (this.#means === "file") this.#means = "stream";
    // A stream that broke after playing for a while is taken up again from there.
    else if (time < this.#offset + 1)
      this.#giveUp("This browser could not play the video, so here are its keyframes.");
    this.seek(time, true);
  }

  #giveUp(why) {
    this.#means = "keyframes";
    this.close();
    this.node.classList.remove("ready");
    fill(this.#note, withCode(why)).hidden = false;
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}
