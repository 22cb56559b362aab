export const ATOMIS_VERSION = '0.1.0';
