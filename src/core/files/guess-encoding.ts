export { guessEncoding } from './encoding';
