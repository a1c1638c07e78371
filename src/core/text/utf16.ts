const ENCODINGS: Partial<Record<string, string>> = { fffe: 'utf-16le', feff: 'utf-16be' };

/** Present if the bytes start with a UTF-16 mark, as what Windows PowerShell and Notepad write often does. */
export function utf16Decoder(bytes: Buffer) {
  const encoding = ENCODINGS[bytes.toString('hex', 0, 2)];
  return encoding === undefined ? undefined : new TextDecoder(encoding);
}
