/* The MCP server's package and its transport for stdio, which have to be one copy. */
export * from '@modelcontextprotocol/server';
export { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
