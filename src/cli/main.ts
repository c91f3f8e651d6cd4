import { Invocation } from './invocation';
import { createProgram } from './program';

async function main(): Promise<void> {
  const cli = new Invocation(process.argv.find((word) => word === '--json' || word === '--') === '--json');
  try {
    try {
      await createProgram(cli).parseAsync();
    } finally {
      await cli.close();
    }
  } catch (error) {
    cli.fail(error);
  }
  // Calling `process.exit` would cut off what a pipe has not taken yet.
  process.exitCode = cli.end();
}

void main();
