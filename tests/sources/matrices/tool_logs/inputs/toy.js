// A provider for promptfoo that echoes its prompt, unless that holds a word that it fails on.
module.exports = class {
  constructor(options) {
    this.config = options.config || {};
  }

  id() {
    return "toy";
  }

  async callApi(prompt) {
    if (prompt.includes(this.config.failsOn)) {
      return { error: "the server is down" };
    }
    if (prompt.includes(this.config.throwsOn)) {
      throw Object.assign(new Error("the connection broke"), { stack: "" });
    }
    return { output: this.config.temperature ? "red" : prompt, cost: 0.25 };
  }
};
