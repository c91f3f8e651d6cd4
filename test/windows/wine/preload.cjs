/* Every Node under Wine loads this first. It fills in for system calls that Wine 8 lacks or answers wrongly. */
const fs = require('node:fs');
const net = require('node:net');

// There is no option for TCP keep-alive, so every `fetch` would fail as it connects.
const { connect } = net;
net.connect = net.createConnection = (options, ...rest) =>
  connect(typeof options === 'object' ? { ...options, keepAlive: false } : options, ...rest);
net.Socket.prototype.setKeepAlive = function () {
  return this;
};

// GetFinalPathNameByHandle fails for a path of more than 260 characters.
const { native } = fs.realpathSync;
fs.realpathSync.native = (file, options) => {
  try {
    return native(file, options);
  } catch (error) {
    if (error.code !== 'UNKNOWN') throw error;
    return fs.realpathSync(file, options);
  }
};

// CreateSymbolicLink reports success and makes nothing, so a test about links would prove nothing.
fs.symlinkSync = (target, file) => {
  throw Object.assign(new Error(`ENOTSUP: Wine cannot make the symlink ${file}`), { code: 'ENOTSUP' });
};
