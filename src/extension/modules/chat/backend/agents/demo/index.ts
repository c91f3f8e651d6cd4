export { writeSampleProject } from './sample-project';
export { demoPrompt } from './script';
export { demoModel } from './scripted-model';
