import assert from 'node:assert/strict';
import {
  isLocalHost,
  proxyFor,
  type NetworkSettings,
} from '../../../../src/extension/modules/chat/backend/system/network-settings';

describe('choosing a proxy', () => {
  const namerOf = (url: string, env: Record<string, string>, settings: NetworkSettings = {}) =>
    proxyFor(new URL(url), settings, env)?.namedBy;

  it("takes the setting, then the variables for the address's scheme in either case", () => {
    const env: Record<string, string> = {};
    assert.equal(namerOf('https://a.test', { HTTPS_PROXY: ' ' }), undefined);
    for (const name of ['HTTP_PROXY', 'http_proxy', 'ALL_PROXY', 'all_proxy', 'HTTPS_PROXY', 'https_proxy']) {
      env[name] = 'p';
      assert.equal(namerOf('https://a.test', env), name);
    }
    assert.equal(namerOf('https://a.test', env, { proxy: 'p' }), 'http.proxy');
    assert.equal(namerOf('http://a.test', env), 'http_proxy');
    assert.equal(namerOf('http://a.test', { HTTPS_PROXY: 'p' }), undefined);
  });

  it('takes none when proxies are turned off, or for this machine', () => {
    assert.equal(namerOf('https://a.test', { ALL_PROXY: 'p' }, { proxy: 'p', usesProxy: false }), undefined);
    for (const host of [
      'localhost',
      'a.localhost',
      'localhost.',
      '127.9.9.9',
      '[::1]',
      '[::ffff:127.0.0.1]',
      '0.0.0.0',
    ])
      assert.equal(namerOf(`http://${host}:1`, {}, { proxy: 'p' }), undefined, host);
  });

  const exceptions = [
    ['*', ['https://a.test'], []],
    ['x.test, A.test', ['https://a.test', 'http://b.a.test:1'], ['https://ba.test', 'https://a.test.example']],
    ['.a.test *.b.test', ['https://a.test', 'https://x.a.test', 'https://x.b.test'], ['https://c.test']],
    ['a.test:443', ['https://a.test'], ['http://a.test', 'https://a.test:444']],
    ['10.0.0.0/8,fd00::/8', ['http://10.1.2.3', 'http://[fd00::1]'], ['http://192.0.2.1', 'https://a.test']],
    ['fd00::1,[fd00::2]:80,2.1', ['http://[fd00::1]:9', 'http://[fd00::2]'], ['https://[fd00::2]', 'http://192.0.2.1']],
    ['10.0.0.0/99,/,a/b,10.0.0.0/', [], ['http://10.0.0.0']],
  ] as const;
  for (const [list, direct, proxied] of exceptions) {
    it(`leaves out exactly the hosts that "${list}" covers`, () => {
      for (const name of ['NO_PROXY', 'no_proxy']) {
        const isProxied = (url: string) => namerOf(url, { ALL_PROXY: 'p', [name]: list }) !== undefined;
        assert.deepEqual([...direct, ...proxied].filter(isProxied), proxied);
      }
    });
  }

  it('lets any exception in the settings replace those in the variable', () => {
    const env = { ALL_PROXY: 'p', NO_PROXY: 'a.test' };
    assert.equal(namerOf('https://a.test', env, { noProxy: [] }), undefined);
    assert.equal(namerOf('https://a.test', env, { noProxy: ['b.test'] }), 'ALL_PROXY');
    assert.equal(namerOf('https://b.test', env, { noProxy: ['b.test'] }), undefined);
  });
});

describe('a local host', () => {
  it("is on this machine, or has a private network's address or name", () => {
    const local = [
      'localhost',
      '192.168.1.5',
      '100.70.0.1',
      '[fd00::1]',
      'gpu-box',
      'mac.local',
      'host.docker.internal',
    ];
    const hosts = [...local, 'models.test', '192.0.2.1', '172.32.0.1', '[2001:db8::1]'];
    assert.deepEqual(
      hosts.filter((host) => isLocalHost(new URL(`http://${host}`))),
      local,
    );
  });
});
