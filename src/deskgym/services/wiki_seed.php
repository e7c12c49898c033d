<?php
// Makes a DokuWiki's settings, users, pages, histories and search index from seed.json, which lies beside this file.

$seed = json_decode(file_get_contents(__DIR__ . '/seed.json'), true);
foreach (explode(' ', 'attic cache index locks log media media_attic media_meta meta pages tmp') as $folder) {
    is_dir(__DIR__ . "/data/$folder") || mkdir(__DIR__ . "/data/$folder", 0755, true);
}
mkdir(DOKU_CONF);

$settings = [
    'title' => $seed['title'],
    'baseurl' => $seed['url'],
    'basedir' => '/',
    'savedir' => __DIR__ . '/data',
    'license' => '',
    'useacl' => 1,
    'useheading' => 1,
    'showuseras' => 'username',
    'disableactions' => 'register,resendpwd,profile,profile_delete' . ($seed['login'] ? '' : ',login'),
    'recent_days' => 36500,
    'updatecheck' => 0,
    'dnslookups' => 0,
];
file_put_contents(DOKU_CONF . 'local.php', '<?php $conf = ' . var_export($settings, true) . ' + $conf;');
file_put_contents(DOKU_CONF . 'acl.auth.php', $seed['login'] ? "* @ALL 0\n* @user 16\n" : "* @ALL 16\n");

$account = fn($author) => preg_replace('/\W+/', '.', strtolower($author));
$users = [];
foreach (array_merge(...array_values($seed['pages'])) as [, $author]) {
    $users[$account($author)] = $account($author) . ":!:$author::user\n";
}
if ($seed['login']) {
    [$user, $password] = $seed['login'];
    $hash = password_hash($password, PASSWORD_BCRYPT, ['cost' => 4]);
    $users[$user] = "$user:$hash:" . ucfirst($user) . "::user\n";
}
file_put_contents(DOKU_CONF . 'users.auth.php', implode($users));

define('NOSESSION', 1);
require '/usr/share/dokuwiki/inc/init.php';

$recent = [];
foreach ($seed['pages'] as $id => $history) {
    $size = 0;
    foreach ($history as $number => [$time, $author, $summary, $text]) {
        $entry = [$time, '127.0.0.1', $number ? 'E' : 'C', $id, $account($author), $summary, '', strlen($text) - $size];
        $recent[] = $line = implode("\t", $entry) . "\n";
        $size = strlen($text);
        io_saveFile(metaFN($id, '.changes'), $line, true);
        io_saveFile(wikiFN($id, $time), $text);
    }
    io_saveFile(wikiFN($id), $text);
    touch(wikiFN($id), $time);
}
sort($recent, SORT_NATURAL);
io_saveFile($conf['changelog'], implode($recent));
foreach (array_keys($seed['pages']) as $ID) {
    idx_addPage($ID = (string) $ID) || throw new Exception("The page $ID could not be indexed.");
}
