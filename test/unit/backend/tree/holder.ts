/* A process that opens a tree, changes it and waits to be killed. Arguments: the workspace, its home, a session. */
import { Stage } from './stage';

async function main([folder, home, session]: string[]) {
  const stage = await Stage.open(process.env, {}, { folder, home });
  stage.session = session!;
  await stage.inTree(await stage.tree(), 'echo half > a.txt; echo half > new.txt; mkdir dist; echo half > dist/out');
  process.on('message', () => undefined).send!('ready');
}

void main(process.argv.slice(2));
