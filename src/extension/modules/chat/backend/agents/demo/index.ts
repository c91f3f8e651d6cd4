export { writeSampleProject } from './script';
export { demoPrompt } from './script';
export { demoModel } from './script';
