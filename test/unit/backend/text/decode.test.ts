import assert from 'node:assert/strict';
import fc from 'fast-check';
import { decodeLines, decodeText } from '../../../../src/extension/modules/chat/backend/text/decode';
import { anyFile, BINARY, encoded, raw, seeded } from './samples';

const JAPANESE = ['こんにちは', '表示する', '設定ファイルを読み込みます'];
const RUSSIAN = ['Привет', 'Файл не найден', 'Эта функция считает сумму заказа и возвращает её в рублях.'];
const COMMENTS = Object.entries({
  utf8: ['café', '日本語 🙂'],
  utf16le: ['plain', '在庫の一覧を表示します。商品がない場合は、空の表を返します。', ...RUSSIAN],
  utf16be: ['plain', ...JAPANESE],
  shift_jis: ['表', 'ア', '個数', 'ｶﾀｶﾅ ﾃｽﾄ です', ...JAPANESE],
  'euc-jp': JAPANESE,
  gbk: ['中', '读取配置文件', '计算订单的总金额，如果没有商品则返回零。'],
  big5: ['讀取設定檔', '計算訂單的總金額，如果沒有商品則傳回零。'],
  'euc-kr': ['설정', '주문', '안녕하세요', '설정 파일 읽기'],
  'windows-1250': ['Błąd połączenia', 'Zażółć gęślą jaźń', 'Příliš žluťoučký kůň úpěl ďábelské ódy'],
  'windows-1251': ['ВНИМАНИЕ: ошибка', 'Счёт №5', ...RUSSIAN],
  'windows-1252': [
    'café',
    'Größe',
    'äöü',
    'don’t',
    '“quoted”',
    '5 €',
    '© 2020',
    'señor ¿qué?',
    'à la crème',
    '“naïve” – 5 €',
    '•\\t',
  ],
  'windows-1253': ['Αυτή η συνάρτηση υπολογίζει το σύνολο της παραγγελίας και το επιστρέφει.'],
  'windows-1254': ['Dosya bulunamadı, lütfen başka bir değer girin ve işlemi yeniden başlatın.'],
  'windows-1255': ['הפונקציה הזאת מחשבת את הסכום של ההזמנה ומחזירה אותו'],
  'windows-1256': ['هذه الدالة تحسب مجموع الطلب وتعيده إلى المستخدم في النهاية'],
  'windows-874': ['สวัสดีครับ', 'ไม่พบไฟล์ที่ต้องการ กรุณาลองใหม่อีกครั้ง'],
  'koi8-r': RUSSIAN,
});

describe('decodeText', () => {
  for (const [encoding, comments] of COMMENTS) {
    it(`recognises ${encoding} from one comment`, () => {
      for (const text of comments.map((comment) => `// ${comment}\r\nn = 1;\n`)) {
        assert.equal(decodeText(encoded(text, encoding)), text);
      }
    });
  }

  it('recognises an encoding from a comment at the end of a long file', () => {
    const text = `${'const n = 1;\n'.repeat(20_000)}// 表示する\n`;
    assert.equal(decodeText(encoded(text, 'shift_jis')), text);
  });

  it('keeps to UTF-8 despite stray bytes', () => {
    assert.equal(decodeText(raw('caf\xc3\xa9\nna\xefve\n')), 'café\nna\uFFFDve\n');
    assert.equal(decodeText(raw('a \xff\xfe b\n')), 'a \uFFFD\uFFFD b\n');
    assert.equal(decodeText(Buffer.concat([encoded('日本語'), raw('\x80')])), '日本語\uFFFD');
  });

  it('prefers a configured encoding to a guess, in any spelling', () => {
    for (const name of ['windows1251', 'Windows-1251', 'cp1251'])
      assert.equal(decodeText(raw('caf\xe9'), name), 'cafй');
    for (const name of ['utf8', 'utf8bom', 'utf-8-bom']) assert.equal(decodeText(raw('caf\xe9'), name), 'caf\uFFFD');
  });

  it('prefers a BOM to a configured encoding, and leaves it out', () => {
    for (const name of ['utf8', 'utf16le', 'utf16be'])
      assert.equal(decodeText(encoded('\uFEFFé', name), 'latin1'), 'é');
  });

  it('refuses a name that is no text encoding', () => {
    for (const name of ['klingon', 'hex', 'base64', 'utf7', 'utf32', 'constructor', '']) {
      assert.throws(() => decodeText(raw('a'), name), { code: 'invalid' });
    }
  });

  it('gives nothing for binary files', () => {
    const binaries = [
      '\0',
      '\0\x01\x02\x03',
      'a\0b\n',
      'text\n\0more!!',
      '\xff\xfe\0\0a\0\0\0',
      'PK\x03\x04\x14\0\x08\0',
    ];
    for (const bytes of [BINARY, ...binaries.map(raw)]) assert.equal(decodeText(bytes), undefined);
  });
});

describe('decodeLines', () => {
  it('gives the offset of each line, after the BOM and with any ending', () => {
    assert.deepEqual(decodeLines(encoded('\uFEFF上\r\n\rc\n', 'utf16le')), [
      { start: 2, text: '上' },
      { start: 8, text: '' },
      { start: 10, text: 'c' },
    ]);
    assert.deepEqual(decodeLines(raw('')), []);
  });

  it('agrees with decodeText on any file', () => {
    fc.assert(
      fc.property(anyFile, ({ bytes, encoding }) => {
        const expected = decodeText(bytes, encoding)?.split(/\r\n?|\n/);
        if (expected?.at(-1) === '') expected.pop();
        assert.deepEqual(
          decodeLines(bytes, encoding)?.map((line) => line.text),
          expected,
        );
      }),
      seeded(500),
    );
  });
});
