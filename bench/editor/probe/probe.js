/* An extension that shares Greenroom's extension host, and tells the benchmark what it has seen there. */
const fs = require('node:fs');
const http = require('node:http');
const vscode = require('vscode');

const TICK_MS = 2;
/** Anything shorter is the timer's own jitter, and is not reported. */
const LEAST_STALL_MS = 4;

exports.activate = () => {
  const stalls = [];
  let last = clocks();
  setInterval(() => {
    const now = clocks();
    const ms = now.at - last.at;
    if (ms >= LEAST_STALL_MS) stalls.push({ at: now.at, ms, busyMs: now.busy - last.busy });
    last = now;
  }, TICK_MS);

  const server = http.createServer((_request, response) => {
    const marks = globalThis.MonacoPerformanceMarks.getMarks();
    const documents = vscode.workspace.textDocuments.map(({ uri }) => uri.scheme);
    response.end(JSON.stringify({ stalls, marks, documents }));
  });
  server.listen(0, '127.0.0.1', () => fs.writeFileSync(process.env.PROBE_PORT_FILE, String(server.address().port)));
};

function clocks() {
  const { user, system } = process.threadCpuUsage();
  return { at: performance.timeOrigin + performance.now(), busy: (user + system) / 1000 };
}
