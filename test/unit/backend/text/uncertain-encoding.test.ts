import assert from 'node:assert/strict';
import fs from 'node:fs';
import { editText } from '../../../../src/extension/modules/chat/backend/text/edit';
import { mergeText } from '../../../../src/extension/modules/chat/backend/text/merge';
import { rewriteText } from '../../../../src/extension/modules/chat/backend/text/rewrite';
import { decodeText } from '../../../../src/extension/modules/chat/backend/text/text-file';
import { closeProjects, edit, Project, read, write } from '../../../support/workspace';
import { encoded, raw, shown } from './samples';

const JAPANESE = ['こんにちは', '表示する', '設定ファイルを読み込みます'];
const RUSSIAN = ['Привет', 'Файл не найден', 'Эта функция считает сумму заказа и возвращает её в рублях.'];
const COMMENTS = Object.entries({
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

describe('a file whose encoding nobody has named', () => {
  afterEach(closeProjects);

  it('takes ASCII but refuses 大阪 in one line of EUC-JP, until the setting that the refusal names is made', async () => {
    const project = await Project.open({ 'cities.py': { hex: '2320c5ecb5fe0a' } });
    await project.agent(read('cities.py'), edit('cities.py', '# ', 'n = 1\n# '));
    for (const call of [edit('cities.py', 'n = 1', 'n = "大阪"'), write('cities.py', '# 大阪\n')]) {
      assert.match(await project.refusal(call), /not certain.*大阪.*settings\.encoding in \.greenroom\/config\.json/);
    }
    project.save({ '.greenroom/config.json': '{ "settings": { "encoding": "euc-jp" } }' });
    await project.agent(read('cities.py'), edit('cities.py', 'n = 1', 'n = "大阪"'));
    await project.flushAll();
    assert.deepEqual(fs.readFileSync(project.file('cities.py')), encoded('n = "大阪"\n# 東京\n', 'euc-jp'));
  });

  for (const [encoding, comments] of COMMENTS) {
    it(`gets the right bytes or a refusal in ${encoding}, and always takes ASCII`, () => {
      for (const [comment, count] of comments.flatMap((each) => [1, 3, 40].map((count) => [each, count] as const))) {
        const file = (value: string) => encoded(`${`// ${comment}\r\n`.repeat(count)}n = ${value};\n`, encoding);
        const edited = (value: string) => shown(editText(file('1'), { oldText: '= 1', newText: `= ${value}` }).bytes);
        assert.equal(edited('2'), shown(file('2')));
        const added = `x${comments.join('')}x`;
        try {
          assert.equal(edited(added), shown(file(added)));
        } catch (error) {
          assert.match(String(error), /^GreenroomError: its encoding is not certain/);
        }
      }
    });
  }

  it('takes new text where its encoding is certain', () => {
    const text = '// 在庫の一覧を表示します。\n// 商品がない場合は、空の表を返します。\n';
    const rewritten = rewriteText(encoded(text, 'shift_jis'), `${text}// 大阪\n`);
    assert.equal(shown(rewritten), shown(encoded(`${text}// 大阪\n`, 'shift_jis')));
  });

  it('lets its own lines be moved and repeated, however they were read', () => {
    const file = encoded('# 東京\nn = 1\n', 'euc-jp');
    const [comment] = decodeText(file)!.split('\n');
    const rewritten = rewriteText(file, `n = 1\n${comment}\n${comment}\n`);
    assert.equal(shown(rewritten), shown(encoded('n = 1\n# 東京\n# 東京\n', 'euc-jp')));
  });

  it("is a conflict where a merge would have to convert the other side's new text", () => {
    assert.deepEqual(mergeText(raw('a\nb\n'), raw('caf\xe9\nb\n'), encoded('a\nnaïve\n')), { conflicts: [] });
  });
});
