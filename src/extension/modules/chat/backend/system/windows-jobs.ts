/*
 * Windows has no process groups, and forgets who started a process once that parent has gone. Only a job object holds all
 * that a program starts, and Node has no call for those. So one PowerShell, the keeper, makes them for this thread.
 *
 * 1. Windows ends a job's processes when its last handle closes. So they end with the keeper, and that with this thread.
 * 2. A program is running by the time that it joins its job, so the keeper adds what it has started by then.
 * 3. No process may leave its job. Git Bash would take each program out, if it were allowed to.
 */
import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { findProgram, windowsProgram } from './programs';

/** A keeper that is silent for this long is given up. Its start includes a compiler's, under a virus scanner. */
const ANSWER_MS = 30_000;

/** In C# 5, which Windows' own PowerShell compiles. It answers `hold JOB PID PARENT SINCE` and `end JOB`, with one line each. */
const KEEPER = String.raw`
using System;
using System.Collections.Generic;
using System.IO;
using System.Runtime.InteropServices;
using System.Text;

public static class JobKeeper {
  const int ProcessIds = 3, ExtendedLimits = 9, KillOnClose = 0x2000, MostListed = 1024;
  const int Terminate = 0x1, SetQuota = 0x100, Query = 0x1000, Synchronize = 0x100000;

  [StructLayout(LayoutKind.Sequential, CharSet = CharSet.Unicode)]
  struct Entry {
    public int Size, Usage, Id; public IntPtr Heap; public int Module, Threads, Parent, Priority, Flags;
    [MarshalAs(UnmanagedType.ByValTStr, SizeConst = 260)] public string Name;
  }

  [DllImport("kernel32")] static extern IntPtr CreateJobObjectW(IntPtr security, IntPtr name);
  [DllImport("kernel32")] static extern bool SetInformationJobObject(IntPtr job, int kind, int[] data, int size);
  [DllImport("kernel32")] static extern bool QueryInformationJobObject(IntPtr job, int kind, [Out] int[] data, int size, IntPtr used);
  [DllImport("kernel32")] static extern bool AssignProcessToJobObject(IntPtr job, IntPtr process);
  [DllImport("kernel32")] static extern bool TerminateJobObject(IntPtr job, int code);
  [DllImport("kernel32")] static extern IntPtr OpenProcess(int access, bool inherit, int id);
  [DllImport("kernel32")] static extern bool GetProcessTimes(IntPtr process, out long start, out long end, out long kernel, out long user);
  [DllImport("kernel32")] static extern int WaitForSingleObject(IntPtr handle, int milliseconds);
  [DllImport("kernel32")] static extern bool CloseHandle(IntPtr handle);
  [DllImport("kernel32")] static extern IntPtr CreateToolhelp32Snapshot(int flags, int id);
  [DllImport("kernel32")] static extern bool Process32FirstW(IntPtr snapshot, ref Entry entry);
  [DllImport("kernel32")] static extern bool Process32NextW(IntPtr snapshot, ref Entry entry);

  public static void Serve() {
    var jobs = new Dictionary<string, IntPtr>();
    var input = new StreamReader(Console.OpenStandardInput());
    var output = new StreamWriter(Console.OpenStandardOutput()) { AutoFlush = true };
    output.WriteLine("=");
    for (string line; (line = input.ReadLine()) != null; ) {
      var words = line.Split(' ');
      if (words[0] == "hold") jobs[words[1]] = Hold(int.Parse(words[2]), int.Parse(words[3]), long.Parse(words[4]));
      output.WriteLine(words[0] == "hold" ? "=" : "=" + End(jobs[words[1]]));
      if (words[0] == "end") jobs.Remove(words[1]);
    }
  }

  static IntPtr Hold(int root, int parent, long since) {
    var job = CreateJobObjectW(IntPtr.Zero, IntPtr.Zero);
    var limits = new int[IntPtr.Size == 8 ? 36 : 28];
    limits[4] = KillOnClose;
    SetInformationJobObject(job, ExtendedLimits, limits, limits.Length * 4);
    since = new DateTime(1970, 1, 1, 0, 0, 0, DateTimeKind.Utc).AddMilliseconds(since).ToFileTimeUtc();
    var family = new Dictionary<int, long>();
    // The program may have exited, and left its id to a stranger.
    if (Processes().Exists(entry => entry.Id == root && entry.Parent != parent)) return job;
    family[root] = Math.Max(since, Add(job, root, since));
    for (var known = 0; known < family.Count; ) {
      known = family.Count;
      foreach (var other in Processes()) {
        if (family.ContainsKey(other.Id) || !family.ContainsKey(other.Parent)) continue;
        var start = Add(job, other.Id, family[other.Parent]);
        if (start > 0) family[other.Id] = start;
      }
    }
    return job;
  }

  // Ids are used again, so a process that is older than its parent is the child of another.
  static long Add(IntPtr job, int id, long since) {
    var process = OpenProcess(Terminate | SetQuota | Query, false, id);
    if (process == IntPtr.Zero) return 0;
    long start, end, kernel, user;
    var isOurs = GetProcessTimes(process, out start, out end, out kernel, out user) && start >= since;
    if (isOurs) AssignProcessToJobObject(job, process);
    CloseHandle(process);
    return isOurs ? start : 0;
  }

  // A process keeps its files open until it has quite gone, so this waits for each.
  static string End(IntPtr job) {
    var step = IntPtr.Size / 4;
    var list = new int[2 + MostListed * step];
    QueryInformationJobObject(job, ProcessIds, list, list.Length * 4, IntPtr.Zero);
    var ending = new Dictionary<int, IntPtr>();
    for (var index = 0; index < list[1]; index++) ending[list[2 + index * step]] = OpenProcess(Synchronize, false, list[2 + index * step]);
    var names = new StringBuilder();
    foreach (var entry in Processes()) if (ending.ContainsKey(entry.Id)) names.Append(entry.Name + "/");
    TerminateJobObject(job, 1);
    var deadline = DateTime.UtcNow.AddSeconds(5);
    foreach (var process in ending.Values) {
      WaitForSingleObject(process, Math.Max(0, (int)(deadline - DateTime.UtcNow).TotalMilliseconds));
      CloseHandle(process);
    }
    CloseHandle(job);
    return names.ToString();
  }

  static List<Entry> Processes() {
    var all = new List<Entry>();
    var snapshot = CreateToolhelp32Snapshot(2, 0);
    var entry = new Entry { Size = Marshal.SizeOf(typeof(Entry)) };
    for (var more = Process32FirstW(snapshot, ref entry); more; more = Process32NextW(snapshot, ref entry)) all.Add(entry);
    CloseHandle(snapshot);
    return all;
  }
}`;

/** A program with all that it starts. */
export interface Job {
  /** Ends them all, and gives the names of the programs that were still running. */
  end(): Promise<string[]>;
}

/** This thread's keeper. Where a policy forbids PowerShell to compile, it ends at once, and its jobs hold nothing. */
export class JobKeeper {
  private static current?: JobKeeper;
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly started: Promise<string | undefined>;
  private readonly waiting: ((answer?: string) => void)[] = [];
  private isGone = false;
  private jobs = 0;

  private constructor() {
    const file = findProgram('pwsh.exe', process.env) ?? windowsProgram('WindowsPowerShell/v1.0/powershell.exe');
    const script = 'Add-Type -TypeDefinition $env:GREENROOM_JOB_KEEPER; [JobKeeper]::Serve()';
    this.child = spawn(file, ['-NoProfile', '-NonInteractive', '-InputFormat', 'None', '-Command', script], {
      // A process's folder cannot be removed.
      cwd: windowsProgram(''),
      env: { ...process.env, GREENROOM_JOB_KEEPER: KEEPER },
      windowsHide: true,
    });
    const { stdin, stdout, stderr } = this.child;
    this.child.on('error', () => this.giveUp()).on('close', () => this.giveUp());
    stdin.on('error', () => undefined);
    stderr.resume();
    createInterface(stdout).on('line', (line) => line.startsWith('=') && this.waiting.shift()?.(line.slice(1)));
    // Only the timer of an open question keeps this process alive.
    this.child.unref();
    for (const pipe of [stdin, stdout, stderr]) (pipe as Socket).unref();
    this.started = this.nextAnswer();
  }

  /** Starts it if need be. One that has worked and then died is replaced. */
  static async ready(): Promise<JobKeeper> {
    const last = JobKeeper.current;
    if (last?.isGone && (await last.started) !== undefined && JobKeeper.current === last) JobKeeper.current = undefined;
    const keeper = (JobKeeper.current ??= new JobKeeper());
    await keeper.started;
    return keeper;
  }

  /** Puts the process `pid`, which was started no earlier than the time `since`, into a new job. */
  hold(pid: number, since: number): Job {
    const job = ++this.jobs;
    void this.ask(`hold ${job} ${pid} ${process.pid} ${since}`);
    return {
      // Windows starts a conhost.exe for each console.
      end: async () =>
        ((await this.ask(`end ${job}`)) ?? '').split('/').filter((name) => !/^(conhost\.exe)?$/i.test(name)),
    };
  }

  private async ask(question: string): Promise<string | undefined> {
    if (this.isGone) return undefined;
    this.child.stdin.write(`${question}\n`);
    return this.nextAnswer();
  }

  private nextAnswer(): Promise<string | undefined> {
    const timer = setTimeout(() => this.giveUp(), ANSWER_MS);
    return new Promise<string | undefined>((resolve) => this.waiting.push(resolve)).finally(() => clearTimeout(timer));
  }

  private giveUp(): void {
    this.isGone = true;
    this.child.kill();
    for (const answer of this.waiting.splice(0)) answer();
  }
}
