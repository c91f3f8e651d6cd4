import { defineWorkflow, type Workflow, type WorkflowData } from './workflow';

const planImplementVerify: WorkflowData = {
  description: 'Plan a change, build it as planned, then test it',
  phases: [
    {
      name: 'plan',
      role: 'planner',
      prompt: `Plan: {{goal}}

Read the code that this touches, its callers and its tests. Then write a plan that someone who has not read them could follow:
- the files to change or add, in order, and what changes in each;
- the existing code and conventions to build on;
- the edge cases, and the tests that will show that it works;
- what you assumed where the goal is open, and what you leave out.

Choose the smallest design that meets the whole goal. Put the whole plan in your report, as its changes: the next phase gets the report and nothing else from you.`,
      scope: 'Change no file.',
      evidence: 'The files and functions that the plan rests on.',
      retries: 2,
    },
    {
      name: 'implement',
      role: 'developer',
      prompt: `Implement: {{goal}}

Follow the approved plan in the report of the phase before, and the conventions of the code around yours. Add or update the tests and documentation that belong to the change. Leave no stubs.

Where the plan turns out to be wrong, do what the goal needs, and report that as a deviation.`,
      scope: 'What the plan names, and what it needs in order to work. No unrelated clean-up.',
      evidence: 'The tests or the build that you ran, with their results. If you could run none, say so.',
      deliverables: ['**'],
      verify: 'passes',
      retries: 2,
    },
    {
      name: 'verify',
      role: 'tester',
      depends_on: ['plan', 'implement'],
      prompt: `Verify: {{goal}}

Another agent has implemented this. Take none of its claims on trust. Read the changed files, and check them against each part of the goal and the plan. Run the project's tests, and try the edge cases and the errors.

Add tests for what is not covered, and fix the faults that you find. Never weaken or skip a test to make it pass. If all is well, change nothing.`,
      scope: 'Tests, and fixes to this change.',
      evidence: 'For each part of the goal, how you checked it and what happened. Name what you could not check.',
      verify: 'passes',
      retries: 2,
    },
  ],
};

const reproduceFixVerify: WorkflowData = {
  description: 'Show a bug with a failing test, fix its cause, then check for more of it',
  phases: [
    {
      name: 'reproduce',
      role: 'tester',
      prompt: `Reproduce: {{goal}}

Find the code at fault. Write the smallest test that asserts the right behaviour, and so fails because of this bug. Put it where the project's test command will run it; if the project has no tests, write a script that exits with an error. Run it, and make sure that it fails for this reason and not for a mistake of its own.

Do not fix the bug. Report how to run the test, and what you think the cause is. If you can't reproduce it, say what you tried instead of forcing a failure.`,
      scope: 'Tests and their fixtures only.',
      evidence: "The test's failing output, with the expected and the actual result. If you could not run it, say so.",
      deliverables: ['**'],
      verify: 'fails',
      retries: 2,
    },
    {
      name: 'fix',
      role: 'developer',
      prompt: `Fix: {{goal}}

The phase before added a test that fails because of this bug. Trace the failure to its cause, and fix that with the smallest change that is right for every input, not only the test's. Explain the cause in your report.

Do not weaken, skip or delete the test. If it is wrong, correct it and report that as a deviation.`,
      scope: 'The code at fault. No unrelated clean-up.',
      evidence: 'The test passing, and the results of the tests around it. If you could run none, say so.',
      deliverables: ['**'],
      verify: 'passes',
      retries: 2,
    },
    {
      name: 'verify',
      role: 'tester',
      depends_on: ['reproduce', 'fix'],
      prompt: `Verify the fix: {{goal}}

Another agent has fixed this. Take none of its claims on trust. Check that the new test still asserts the right behaviour, and run the project's tests. Try inputs near the one that failed, look at the callers of the changed code, and search for the same mistake elsewhere.

Add tests for what is not covered, and complete the fix if it falls short. Report other bugs, and leave them. If all is well, change nothing.`,
      scope: 'Tests, and what this fix still lacks.',
      evidence: 'What you ran and searched for, and what happened. Name what you could not check.',
      verify: 'passes',
      retries: 2,
    },
  ],
};

/** The workflows that come with Greenroom. */
export function builtInWorkflows(): Workflow[] {
  return [
    defineWorkflow('plan-implement-verify', planImplementVerify),
    defineWorkflow('reproduce-fix-verify', reproduceFixVerify),
  ];
}
