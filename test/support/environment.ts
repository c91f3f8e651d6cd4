/* Mocha loads this first, so that no test's model is sent the rules and skills of whoever runs the tests. */
process.env.GREENROOM_OTHER_AGENTS_RULES = 'off';
