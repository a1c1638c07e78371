// Attachments as the user sees them, and pasted images on their way to being one.
import { t } from '@vscode/l10n';
import { useState } from 'preact/hooks';
import type { Mention } from '../../protocol';
import { Icon, Revealed, ToolButton, type IconName } from '../controls';

/** The formats that providers take. Any other is converted. */
const ACCEPTED = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];

/** Providers scale a larger image down to about this, or refuse it in a request that holds many. */
const MAX_SIDE_PX = 2000;

/** Every request carries every image, and a message's twenty must stay under a server's usual 20 MB. */
const MAX_BYTES = 500_000;

/** Decoding more than this would stall the panel. */
const MAX_SOURCE_MB = 50;

interface ChipProps {
  icon: IconName;
  name: string;
  full: string;
  /** A data URL. */
  image?: string;
  /** It is the editor's file, which the user did not ask for. */
  implicit?: boolean;
  onRemove?: () => void;
}

export function Chip({ icon, name, full, image, implicit, onRemove }: ChipProps) {
  return (
    <span class={implicit ? 'chip implicit' : 'chip'} title={implicit ? t('Active file: {0}', full) : full}>
      {image ? <img src={image} alt="" /> : <Icon name={icon} />}
      <span class="ellipsis">
        <Revealed text={name} />
      </span>
      {onRemove && <ToolButton icon="close" label={t('Remove {0}', full)} onClick={onRemove} />}
    </span>
  );
}

/** A thumbnail that grows to the panel's width. */
export function Picture({ image, label }: { image: string; label: string }) {
  const [large, setLarge] = useState(false);

  return (
    <button class="picture" title={label} aria-expanded={large} onClick={() => setLarge(!large)}>
      <img src={image} alt={label} loading="lazy" />
    </button>
  );
}

export function pastedImages({ clipboardData }: ClipboardEvent): File[] {
  // Office puts a picture of the selection beside its text, and the text is what the user means.
  const types = clipboardData?.types ?? [];
  if (types.includes('text/plain') && types.includes('text/html')) return [];
  return [...(clipboardData?.files ?? [])].filter(({ type }) => type.startsWith('image/'));
}

/** Reads a pasted image, scaled to what models use. Rejects with a message for the user. */
export async function readImage(file: File): Promise<Mention> {
  if (file.size > MAX_SOURCE_MB * 1e6) {
    throw new Error(t('{0} is over {1} MB. Paste a smaller image.', file.name, MAX_SOURCE_MB));
  }

  const bitmap = await createImageBitmap(file).catch(() => {
    throw new Error(t('{0} could not be read as an image. Paste a PNG, JPEG, GIF or WebP.', file.name));
  });

  const longest = Math.max(bitmap.width, bitmap.height);
  let image: Blob | undefined = longest <= MAX_SIDE_PX && ACCEPTED.includes(file.type) ? file : undefined;
  for (let scale = Math.min(1, MAX_SIDE_PX / longest); !image || image.size > MAX_BYTES; scale *= 0.8) {
    image = await redraw(bitmap, scale);
  }
  bitmap.close();
  return { kind: 'image', name: file.name, dataUrl: await toDataUrl(image) };
}

function redraw(bitmap: ImageBitmap, scale: number): Promise<Blob> {
  const scaled = (pixels: number) => Math.max(1, Math.round(pixels * scale));
  const canvas = new OffscreenCanvas(scaled(bitmap.width), scaled(bitmap.height));
  const context = canvas.getContext('2d');

  if (context) {
    // JPEG has no transparency, and would turn it black.
    context.fillStyle = 'white';
    context.fillRect(0, 0, canvas.width, canvas.height);
    context.imageSmoothingQuality = 'high';
    context.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  }
  return canvas.convertToBlob({ type: 'image/jpeg', quality: 0.85 });
}

function toDataUrl(image: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(new Error(reader.error?.message));
    reader.readAsDataURL(image);
  });
}
