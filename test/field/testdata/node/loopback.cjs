// Confines every listening socket of this process to loopback.
const net = require("node:net");
const listen = net.Server.prototype.listen;
net.Server.prototype.listen = function (port, ...rest) {
  return listen.call(this, { port: Number(port.port ?? port), host: "127.0.0.1" }, rest.find((arg) => typeof arg === "function"));
};
