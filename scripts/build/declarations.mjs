import fs from 'node:fs';
import path from 'node:path';
import ts from 'typescript';
import { root } from '../project.mjs';

const sources = path.join(root, 'src');

/**
 * Writes the declarations of `entries`, for both module formats, and of the modules that they need, laid out as in src/.
 *
 * The library imports through the backend's index, which also exports types built on packages that a consumer does
 * not have. So each name is imported straight from the module that declares it, and the index is never shipped.
 */
export function writeDeclarations(entries, outdir) {
  const files = entries.map((entry) => path.join(root, entry));
  const program = createProgram(files);
  const publicSources = files.map((file) => program.getSourceFile(file));
  const needed = new Set(publicSources);
  for (const source of needed) {
    const text = importDirectly(program, source, emitDeclaration(program, source));
    const file = path.join(outdir, path.relative(sources, source.fileName)).replace(/\.ts$/, '.d.ts');
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text);
    if (publicSources.includes(source)) fs.writeFileSync(file.replace(/\.ts$/, '.mts'), text);
    for (const { fileName } of ts.preProcessFile(text).importedFiles) {
      if (fileName.startsWith('.')) needed.add(resolve(program, source, fileName));
    }
  }
}

function createProgram(files) {
  const { config } = ts.readConfigFile(path.join(root, 'tsconfig.json'), ts.sys.readFile);
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, root);
  const emitting = { noEmit: false, noCheck: true, declaration: true, emitDeclarationOnly: true, incremental: false };
  return ts.createProgram(files, { ...options, ...emitting, stripInternal: true });
}

function emitDeclaration(program, source) {
  let declaration;
  program.emit(source, (_file, text) => (declaration = text));
  if (declaration === undefined)
    throw new Error(`Can't write declarations for ${source.fileName}. Run tsc to see why.`);
  return declaration;
}

/** TypeScript prints each import and re-export on one line, in this one form. */
const namedImport = /^((?:import|export)(?: type)?) \{ (.+?),? \} from '(\.[^']*)';$/gm;

function importDirectly(program, source, declaration) {
  return declaration.replace(namedImport, (_line, keyword, bindings, specifier) => {
    const module = resolve(program, source, specifier);
    const lines = bindings.split(', ').map((binding) => {
      const [name] = binding.replace(/^type /, '').split(' as ');
      return `${keyword} { ${binding} } from '${specifierOf(source, declarerOf(program, module, name))}';`;
    });
    return lines.join('\n');
  });
}

function declarerOf(program, module, name) {
  const checker = program.getTypeChecker();
  const exported = checker.tryGetMemberInModuleExports(name, checker.getSymbolAtLocation(module));
  const declared = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
  return declared.name === name ? declared.declarations[0].getSourceFile() : module;
}

function resolve(program, source, specifier) {
  const { resolvedModule } = ts.resolveModuleName(specifier, source.fileName, program.getCompilerOptions(), ts.sys);
  return program.getSourceFile(resolvedModule.resolvedFileName);
}

function specifierOf(source, target) {
  const relative = path.relative(path.dirname(source.fileName), target.fileName).replaceAll(path.sep, '/');
  return relative.replace(/^(?!\.\.\/)/, './').replace(/\.ts$/, '.js');
}
