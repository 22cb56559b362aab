export const ATOMIS_VERSION = '0.2.0';
